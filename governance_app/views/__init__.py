"""The pages of the trail, receipts and export."""

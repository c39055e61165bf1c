"""What a team does with the trail."""

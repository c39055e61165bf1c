"""Reading the files that users upload, as documents or as tables. `parsing` is the way in."""

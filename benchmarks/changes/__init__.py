"""Facts that change: a model-labelled set, the fit of the guess, and its scores."""

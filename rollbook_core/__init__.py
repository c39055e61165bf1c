"""What the apps stand on. It knows none of them."""

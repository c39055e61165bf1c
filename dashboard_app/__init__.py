"""The dashboard's shell: the pages that span the apps, and the demo tenant."""

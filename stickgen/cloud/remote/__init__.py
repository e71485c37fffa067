"""The code that runs on a pod or SSH host. Standard library and relative imports only: nothing is installed yet."""

"""What runs on the pod. Standard library and relative imports only: it starts before anything is installed."""

"""Running stages on RunPod or on an SSH host. Start reading at `commands.run`."""

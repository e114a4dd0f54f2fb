"""Taking a step from an earlier run in the same folder, where its container would see exactly the same."""

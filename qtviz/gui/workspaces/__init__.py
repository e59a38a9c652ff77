"""Each workspace wires the app's model to widgets."""

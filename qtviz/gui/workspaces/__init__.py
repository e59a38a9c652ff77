"""Each workspace wires the desk to widgets."""

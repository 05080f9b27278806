"""Results as HTML, terminal text and exports."""

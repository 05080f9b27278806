"""The search for regions. It is quick and in float32, and only the checker says if it was right."""

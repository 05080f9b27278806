"""Users' files, as the field's tools write them: text, tables and machines."""

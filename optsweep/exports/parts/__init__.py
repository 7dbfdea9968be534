"""What the formats share. pyarrow is loaded only when a table is asked for."""

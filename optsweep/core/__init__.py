"""What everything else is made of: cells, arrays, boxes, criteria, limits and errors."""

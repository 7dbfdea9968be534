"""Reading a sweep's results: its views, its single runs, its charts and its exports."""

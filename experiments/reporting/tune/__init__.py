"""What `tune` says and shows: its sentences, summary.json, and the page with its figures."""

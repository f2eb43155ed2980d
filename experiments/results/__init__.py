"""What commands leave behind: records of runs, the store, and output folders."""

"""Reference algorithms. Each file stands alone, uses only public names, and has a trainer called `train`."""

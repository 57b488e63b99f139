"""What `import supersite` gives. `top_level` is installed as the package `supersite` itself."""

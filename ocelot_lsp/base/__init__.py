"""What every layer needs: errors, progress, child processes, files and templates."""

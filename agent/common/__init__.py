"""What every part uses: records, files, progress and display blocks."""

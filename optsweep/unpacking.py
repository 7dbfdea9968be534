from optsweep.archive.reading import Archive as Archive

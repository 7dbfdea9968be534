"""A sweep's results as files. Each format is a generator of bytes, so that none is held whole."""

#: The suffix and the media type of each format.
FORMATS = {
    "csv": (".csv", "text/csv; charset=utf-8"),
    "parquet": (".parquet", "application/vnd.apache.parquet"),
    "latex": (".tex", "text/x-tex; charset=utf-8"),
    "iohprofiler": (".zip", "application/zip"),
    "html": (".html", "text/html; charset=utf-8"),
}

from optsweep.archive.origins import missing_parts as missing_parts
from optsweep.archive.origins import origin_in_words as origin_in_words

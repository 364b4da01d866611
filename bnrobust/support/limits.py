"""Sizes past which input is refused at once. docs/limits.md lists them for users."""

FILE_BYTES = 256 * 2**20
"""A network, sheet or study after unpacking. Records are streamed and have no such limit."""

LINE_BYTES = 16 * 2**20
"""One line of a table."""

NETWORK_CELLS = 20_000_000
NODES = 20_000
STATES = 10_000
PARENTS = 30

PSEUDO_COUNTS = (1e-100, 1e10)
"""Beyond these, double precision no longer gives distances to the stated accuracy."""

PRIOR_NUMBER = 1e50
"""A number in the form of a prior, such as the K of ratio:K. Powers of it must not overflow."""

LOGISTIC_SD = (1e-3, 100.0)
"""Beyond these, a logistic prior's covariance can no longer be inverted."""

RECORDS = 1e13
"""The total weight of the records."""

JUNCTION_TREE_ENTRIES = 60_000_000
"""A larger junction tree is not held in memory; reach and marginals are then sampled."""

PIECE_ENTRIES = 4_000_000
"""The tables that completing one incomplete record may need."""

CIRCUIT_FACTORS = 80_000_000
"""The multiplications that completing all the records once may need."""

SAMPLED_CELLS = 150_000
"""Possible cells in the rows that missing cells touch."""

NESTING = 100
"""Levels of brackets, blocks or XML elements in a network file."""

WORKBOOK_BYTES = 2**30
"""A spreadsheet after unpacking."""

QUERY_ENTRIES = 30_000_000
"""The tables that answering one query may need."""

CERTIFICATE_ENTRIES = 4_000_000
"""The tables that certifying a query's worst case may need. Past it, only members are found."""

ODDS_FACTOR = 1000.0
"""The largest factor of odds at which a conclusion is tried."""

GENERAL_CELLS = 25_000
"""Table cells in a network with a prior that is not Dirichlet."""

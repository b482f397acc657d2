import sys; sys.path.insert(0,'/work/shared/prototypes'); sys.dont_write_bytecode=True
import time_frequency as tf
def diagonalize_cells(cells, n): return tf.pham(cells.covariances, n)[0]

"""Shape geometry from a mask: outline, holes, skeleton and critical points.

Points are (n, 2) arrays of x, y in pixels, with y down. A ring is a closed polygon whose first point is
not repeated at its end.
"""

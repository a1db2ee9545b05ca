/* The rule that makes a pair of contours possible lips. */
#ifndef LC_ARCS_H
#define LC_ARCS_H

#define LC_POINTS 32

/* `lips` is the outer and then the inner contour, as x, y. Facing points of the inner arcs meet
 * half way where they have crossed; all of them do if `shut` is set or the middle pair has.
 * Returns the aperture as a share of the distance between the corners. */
float lc_join_arcs(float lips[4 * LC_POINTS], int shut);

#endif

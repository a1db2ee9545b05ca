/* The rule that makes a pair of contours possible lips. */
#ifndef LC_ARCS_H
#define LC_ARCS_H

#define LC_POINTS 32

/* What else is known of the mouth. LC_SHUT and LC_PARTED overrule the points. */
typedef enum { LC_BY_POINTS, LC_SHUT, LC_PARTED } lc_closure;

/* `lips` is the outer and then the inner contour, as x, y. Facing points of the inner arcs meet
 * half way where they have crossed; all of them do if the mouth is shut or the middle pair has. A
 * parted mouth whose middle pair is very near is first given a slit.
 * Returns the aperture as a share of the distance between the corners. */
float lc_join_arcs(float lips[4 * LC_POINTS], lc_closure closure);

#endif

cdef extern from "flow.h" nogil:
    enum:
        LC_VIEW_WIDTH
        LC_VIEW_HEIGHT
        LC_CELL_ROWS
        LC_CELL_COLUMNS
        LC_FLOW_POINTS
    ctypedef struct lc_cells:
        int rows
        float weight[LC_CELL_ROWS][LC_CELL_COLUMNS]
        float side[LC_CELL_ROWS][LC_CELL_COLUMNS]
    ctypedef struct lc_probes:
        float reach_x, reach_y
        int first_row, end_row
        float x[LC_FLOW_POINTS]
        float y[LC_FLOW_POINTS]
        float side[LC_FLOW_POINTS]
        float dx[LC_FLOW_POINTS]
        float dy[LC_FLOW_POINTS]
        float variance[LC_FLOW_POINTS]
    void hot_flow_cells "hot->flow_cells"(
        const float *, const float *, int, int, const float *, lc_cells *
    )
    void hot_flow_points "hot->flow_points"(const lc_cells *, lc_probes *)


def flow(
    const float[:, ::1] before not None, const float[:, ::1] now not None, const float[::1] back,
    weights, lc_probes points,
):
    """Both kernels of flow.h. ``weights`` is (2, 24, 16): each cell's weight and side."""
    cdef int height = now.shape[0], width = now.shape[1]
    cdef lc_cells cells
    if not (
        before.shape[0] == height and height in range(4, LC_VIEW_HEIGHT + 1, 2)
        and before.shape[1] == width and width in range(16, LC_VIEW_WIDTH + 1, 16)
        and (back is None or back.shape[0] == 6)
        and 0 <= points.first_row <= points.end_row <= height // 2
    ):
        raise ValueError("the windows, the matrix or the rows do not suit optical flow")
    cells.weight = weights[0]
    cells.side = weights[1]
    hot_flow_cells(
        &before[0, 0], &now[0, 0], width, height, NULL if back is None else &back[0], &cells
    )
    hot_flow_points(&cells, &points)
    return points

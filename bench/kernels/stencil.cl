kernel void diffuse(global float* next, global const float* now, int nx, int ny, int nz) {
  const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  const int at = (z * ny + y) * nx + x;
  if (x == 0 || y == 0 || z == 0 || x == nx - 1 || y == ny - 1 || z == nz - 1) {
    next[at] = now[at];
    return;
  }
  next[at] = 0.4f * now[at] + 0.1f * (now[at - 1] + now[at + 1] + now[at - nx] + now[at + nx] +
                                      now[at - nx * ny] + now[at + nx * ny]);
}

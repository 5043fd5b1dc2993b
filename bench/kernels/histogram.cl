kernel void histogram(global uint* bins, global const uchar4* bytes, uint count) {
  local uint part[256];
  for (uint bin = get_local_id(0); bin < 256; bin += get_local_size(0)) part[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) {
    const uchar4 four = bytes[i];
    atomic_inc(&part[four.x]);
    atomic_inc(&part[four.y]);
    atomic_inc(&part[four.z]);
    atomic_inc(&part[four.w]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint bin = get_local_id(0); bin < 256; bin += get_local_size(0)) {
    atomic_add(&bins[bin], part[bin]);
  }
}

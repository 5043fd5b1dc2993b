kernel void nbody(global float4* pulls, global const float4* bodies, int count,
                  float softening, local float4* tile) {
  const int item = get_local_id(0), size = get_local_size(0);
  const float4 self = bodies[get_global_id(0)];
  float3 pull = 0;
  for (int start = 0; start < count; start += size) {
    tile[item] = bodies[start + item];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < size; ++i) {
      const float4 other = tile[i];
      const float3 way = other.xyz - self.xyz;
      const float nearness = rsqrt(dot(way, way) + softening);
      pull += way * (other.w * nearness * nearness * nearness);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  pulls[get_global_id(0)] = (float4)(pull, 0);
}

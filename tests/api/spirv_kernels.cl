// spirv_test.cpp runs this from source and from SPIR-V, and compares.

typedef struct {
  char tag;
  int scale;
  float4 shift;
} Settings;

constant int primes[4] = {2, 3, 5, 7};

__attribute__((noinline)) void add_to(int* anywhere, int amount) { *anywhere += amount; }

kernel void mixture(global int* out, constant int* in, Settings settings, local int* shared) {
  const int item = get_local_id(0);
  int own = in[item] * settings.scale + settings.tag;
  int copied[] = {2, 3, 5, 7, 11, 13, 17, 19};
  copied[item] = primes[item % 4];
  shared[item] = copied[item & 3];
  add_to(&own, 1);
  add_to(shared + item, own);
  barrier(CLK_LOCAL_MEM_FENCE);

  float4 whole;
  const float4 part = fract(settings.shift * item, &whole);
  const int4 loaded = vload4(item / 4, in);
  out[1 + item] = shared[7 - item] + convert_int_rtp(4 * part.y + whole.z) + max(loaded.w, -3) +
                  (int)min((uint)loaded.x, 5U);
  atomic_add(out, item);
}

constant sampler_t bordered = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void pictures(write_only image2d_t to, read_only image2d_t from, sampler_t linear) {
  const int2 at = {get_global_id(0), 0};
  const float4 between = read_imagef(from, linear, (float2)(1, 0.5f));
  write_imagef(to, at, between + read_imagef(from, bordered, at - (int2)(1, 0)) + get_image_width(from));
}

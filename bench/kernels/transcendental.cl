kernel void waves(global float* out, global const float* in, int terms) {
  const float x = in[get_global_id(0)];
  float sum = 0;
  for (int k = 1; k <= terms; ++k) {
    const float t = x * k + 0.5f;
    sum += sin(t) * exp(-0.1f * t) + cos(x + k) * log(t) + pow(t, x) / sqrt(t + 1);
  }
  out[get_global_id(0)] = sum;
}

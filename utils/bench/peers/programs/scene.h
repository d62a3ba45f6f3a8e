// The constants of the programs, for C++, CUDA and ISPC. program_workloads.py has the same.
#define SOFTENING 0.01f
#define NEAR 1e-3f
#define FAR 1e30f
#define BOUNCES 4
#define AMBIENT 0.1f
#define SKY 0.3f
#define LIGHT_X 0.48f
#define LIGHT_Y 0.8f
#define LIGHT_Z (-0.36f)
#define HASH_FACTOR 2654435761u

struct Body {
  float x, y, z, mass;
};

struct Sphere {
  float x, y, z, radius, albedo, mirror;
};

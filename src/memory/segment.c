#include "memory/segment.h"

struct address_map shmemi_memory;
struct address_map *shmemi_local_memory;

// A host that uses every function, field and constant in the header of release 0.1.0. Frozen: see ../README.md.

#include <stdio.h>

#include "host.h"

int main(void) {
    use_runtimes();
    use_effects();
    use_instances();
    use_values();
    use_frames();
    puts("passed");
    return 0;
}

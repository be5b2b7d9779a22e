// A host that frees the library straight after its last runtime, as the threads that watch files are ending.

#include <assert.h>
#include <stdio.h>

#include "moonspark.h"

#ifdef _WIN32
#include <windows.h>
#define OPEN() LoadLibraryA("moonspark.dll")
#define FIND GetProcAddress
#define CLOSE FreeLibrary
#define IS_LOADED() GetModuleHandleA("moonspark.dll")
#else
#include <dlfcn.h>
#define OPEN() dlopen("libmoonspark.so", RTLD_NOW)
#define FIND dlsym
#define CLOSE dlclose
#define IS_LOADED() dlopen("libmoonspark.so", RTLD_NOW | RTLD_NOLOAD)
#endif

#define FUNCTION(library, name) (__extension__(__typeof__(name) *) FIND(library, #name))

int main(void) {
    FILE *file = fopen("saved.lua", "w");
    assert(file && fputs("return fx.emitter { rate = 1 }", file) >= 0 && fclose(file) == 0);
    assert(!IS_LOADED());
    for (int round = 0; round < 10; round++) {
        void *library = OPEN();
        assert(library);
        moonspark_limit limit = {"load_time", 60};
        moonspark_config config = {.size = sizeof config, .limits = &limit, .limit_count = 1};
        moonspark_runtime runtime;
        moonspark_effect effect;
        assert(FUNCTION(library, moonspark_create)(&config, &runtime) == MOONSPARK_OK);
        assert(FUNCTION(library, moonspark_load)(runtime, "saved.lua", &effect) == MOONSPARK_OK);
        assert(FUNCTION(library, moonspark_destroy)(runtime) == MOONSPARK_OK);
        CLOSE(library);
        assert(IS_LOADED());
    }
    return 0;
}

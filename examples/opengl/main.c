// A C host that draws with OpenGL 3.3, pixel rules included. It plays a script in the middle of its window.
//
//   cargo build --lib --no-default-features --features luau,watch,capi
//   cc examples/opengl/main.c -o target/opengl -Isrc/capi -Ltarget/debug -lmoonspark $(pkg-config --cflags --libs sdl2 gl)
//   LD_LIBRARY_PATH=target/debug target/opengl examples/opengl/host.glsl scripts/stylised_fire.lua

#define GL_GLEXT_PROTOTYPES
#include <SDL.h>
#include <SDL_opengl.h>
#include <stdio.h>
#include <stdlib.h>

#include "moonspark.h"

enum { WIDTH = 960, HEIGHT = 540, CACHED = 256, MOST_REGIONS = 64, UNIFORMS_WIDTH = 1024 };
enum { IMAGE_UNIT, FIRST_MAP_UNIT, SCENE_UNIT = FIRST_MAP_UNIT + 4, UNIFORMS_UNIT };

typedef struct {
    float position[2], uv[2], color[4], intensity;
    moonspark_shader_input input;
} Corner;

static const char *VERTEX_SHADER =
    "layout(location = 0) in vec4 place; layout(location = 1) in vec4 tint; layout(location = 2) in float gain;\n"
    "layout(location = 3) in mat4 given;\n"
    "uniform vec2 size; out vec2 uv, position; out vec4 color; out float intensity; out mat4 inputs;\n"
    "flat out mat4 corner_inputs;\n"
    "void main() {\n"
    "  position = place.xy; uv = place.zw; color = tint; intensity = gain; inputs = corner_inputs = given;\n"
    "  gl_Position = vec4((2.0 * position / size - 1.0) * vec2(1, -1), 0, 1);\n"
    "}";
static const char *host_source;

static void fail(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(1);
}

static void attach(GLuint program, GLenum stage, const char *first, const char *second) {
    const char *parts[] = {"#version 330 core\n", first, second};
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 3, parts, NULL);
    glCompileShader(shader);
    GLint is_compiled;
    char log[2048];
    glGetShaderiv(shader, GL_COMPILE_STATUS, &is_compiled);
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    if (!is_compiled) fail(log);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

// A program is linked when its shader is first seen.
static GLuint use_program(const moonspark_shading *shading) {
    static struct {
        uint64_t id;
        GLuint program;
    } cache[CACHED];
    uint64_t id = shading ? shading->id : 0;
    int slot = id % CACHED;
    if (!cache[slot].program || cache[slot].id != id) {
        glDeleteProgram(cache[slot].program);
        GLuint program = glCreateProgram();
        attach(program, GL_VERTEX_SHADER, VERTEX_SHADER, "");
        attach(program, GL_FRAGMENT_SHADER, shading ? host_source : "#define PLAIN\n", shading ? shading->glsl : host_source);
        glLinkProgram(program);
        glUseProgram(program);
        glUniform2f(glGetUniformLocation(program, "size"), WIDTH, HEIGHT);
        glUniform1iv(glGetUniformLocation(program, "maps"), 4, (GLint[]){1, 2, 3, 4});
        glUniform1i(glGetUniformLocation(program, "scene"), SCENE_UNIT);
        glUniform1i(glGetUniformLocation(program, "uniforms"), UNIFORMS_UNIT);
        cache[slot].id = id;
        cache[slot].program = program;
    }
    glUseProgram(cache[slot].program);
    return cache[slot].program;
}

static void set_sampling(GLint filter, GLint wrap) {
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, filter);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, filter);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, wrap);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, wrap);
}

// Each unit has copies of its own, since an image may be a batch's texture and one of its maps.
static void bind_image(int unit, const moonspark_image *image, moonspark_filter filter) {
    static struct {
        uint64_t id, version;
        GLuint texture;
    } cache[SCENE_UNIT][CACHED];
    int slot = image->id % CACHED;
    if (!cache[unit][slot].texture) glGenTextures(1, &cache[unit][slot].texture);
    glActiveTexture(GL_TEXTURE0 + unit);
    glBindTexture(GL_TEXTURE_2D, cache[unit][slot].texture);
    set_sampling(filter == MOONSPARK_FILTER_NEAREST ? GL_NEAREST : GL_LINEAR, unit == IMAGE_UNIT ? GL_CLAMP_TO_EDGE : GL_REPEAT);
    if (cache[unit][slot].id == image->id && cache[unit][slot].version == image->version) return;
    cache[unit][slot].id = image->id;
    cache[unit][slot].version = image->version;
    size_t bytes = (size_t)image->width * image->height * 4;
    uint8_t *premultiplied = malloc(bytes);
    if (!premultiplied) fail("out of memory");
    for (size_t i = 0; i < bytes; i++) premultiplied[i] = image->pixels[i] * (i % 4 < 3 ? image->pixels[i | 3] : 255) / 255;
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, image->width, image->height, 0, GL_RGBA, GL_UNSIGNED_BYTE, premultiplied);
    free(premultiplied);
}

static void upload_uniforms(const moonspark_frame *frame) {
    int count = frame->uniform_count;
    glActiveTexture(GL_TEXTURE0 + UNIFORMS_UNIT);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA32F, UNIFORMS_WIDTH, count / UNIFORMS_WIDTH + 1, 0, GL_RGBA, GL_FLOAT, NULL);
    for (int first = 0; first < count; first += UNIFORMS_WIDTH) {
        int width = SDL_min(count - first, UNIFORMS_WIDTH);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, first / UNIFORMS_WIDTH, width, 1, GL_RGBA, GL_FLOAT, frame->uniforms + 4 * first);
    }
}

// A plain batch's `uv` is in its whole image, and a shaded one's is from 0 to 1.
static Corner corner_at(const moonspark_frame *frame, const moonspark_batch *batch, uint32_t number) {
    Corner corner = {0};
    const uint8_t *color;
    if (batch->geometry == MOONSPARK_GEOMETRY_SPRITES) {
        uint32_t place = batch->first + number / 6;
        const moonspark_sprite *sprite = &frame->sprites[place];
        moonspark_region region = batch->shading ? (moonspark_region){0, 0, 1, 1} : batch->image->regions[sprite->region];
        bool right = "010011"[number % 6] == '1', low = "001101"[number % 6] == '1';
        float x = (right - 0.5f) * sprite->size[0], y = (low - 0.5f) * sprite->size[1];
        corner.position[0] = sprite->position[0] + x * SDL_cosf(sprite->rotation) - y * SDL_sinf(sprite->rotation);
        corner.position[1] = sprite->position[1] + x * SDL_sinf(sprite->rotation) + y * SDL_cosf(sprite->rotation);
        corner.uv[0] = right ? region.right : region.left;
        corner.uv[1] = low ? region.bottom : region.top;
        corner.intensity = sprite->intensity;
        if (batch->shading) corner.input = frame->sprite_inputs[place];
        color = sprite->color;
    } else {
        uint32_t place = frame->indices[batch->first + number];
        const moonspark_vertex *vertex = &frame->vertices[place];
        if (batch->shading) corner.input = frame->vertex_inputs[place];
        SDL_memcpy(corner.position, vertex->position, sizeof corner.position);
        corner.uv[0] = batch->shading ? corner.input.u : vertex->uv[0];
        corner.uv[1] = batch->shading ? corner.input.v : vertex->uv[1];
        corner.intensity = vertex->intensity;
        color = vertex->color;
    }
    for (int i = 0; i < 4; i++) corner.color[i] = color[i] / 255.0f;
    return corner;
}

static void draw_batch(const moonspark_frame *frame, const moonspark_batch *batch) {
    static const GLenum factors[][2] = {
        [MOONSPARK_BLEND_ALPHA] = {GL_ONE, GL_ONE_MINUS_SRC_ALPHA},
        [MOONSPARK_BLEND_ADD] = {GL_ONE, GL_ONE},
        [MOONSPARK_BLEND_MULTIPLY] = {GL_DST_COLOR, GL_ZERO},
        [MOONSPARK_BLEND_SCREEN] = {GL_ONE, GL_ONE_MINUS_SRC_COLOR},
        [MOONSPARK_BLEND_LIGHT] = {GL_DST_COLOR, GL_ONE},
    };
    if (batch->geometry > MOONSPARK_GEOMETRY_STRIPS || batch->blend > MOONSPARK_BLEND_LIGHT) return;
    GLuint program = use_program(batch->shading);
    glBlendFuncSeparate(factors[batch->blend][0], factors[batch->blend][1], GL_ZERO, GL_ONE);
    glUniform1i(glGetUniformLocation(program, "multiplies"), batch->blend == MOONSPARK_BLEND_MULTIPLY);
    int regions = SDL_min(batch->image->region_count, MOST_REGIONS);
    glUniform4fv(glGetUniformLocation(program, "regions"), regions, &batch->image->regions->left);
    bind_image(IMAGE_UNIT, batch->image, batch->filter);
    for (size_t i = 0; batch->shading && i < batch->shading->map_count; i++) {
        bind_image(FIRST_MAP_UNIT + i, batch->shading->maps[i], batch->filter);
    }
    uint32_t count = batch->count * (batch->geometry == MOONSPARK_GEOMETRY_SPRITES ? 6 : 1);
    glBufferData(GL_ARRAY_BUFFER, count * sizeof(Corner), NULL, GL_STREAM_DRAW);
    Corner *corners = glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY);
    for (uint32_t i = 0; i < count; i++) corners[i] = corner_at(frame, batch, i);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    glDrawArrays(GL_TRIANGLES, 0, count);
}

static bool layer_reads_scene(const moonspark_frame *frame, size_t first) {
    for (size_t i = first; i < frame->batch_count && frame->batches[i]->layer == frame->batches[first]->layer; i++) {
        if (frame->batches[i]->shading && frame->batches[i]->shading->reads_scene) return true;
    }
    return false;
}

static void draw(const moonspark_frame *frame) {
    glClear(GL_COLOR_BUFFER_BIT);
    upload_uniforms(frame);
    for (size_t i = 0; i < frame->batch_count; i++) {
        bool starts_layer = i == 0 || frame->batches[i]->layer != frame->batches[i - 1]->layer;
        if (starts_layer && layer_reads_scene(frame, i)) {
            glActiveTexture(GL_TEXTURE0 + SCENE_UNIT);
            glCopyTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, 0, 0, WIDTH, HEIGHT, 0);
        }
        draw_batch(frame, frame->batches[i]);
    }
}

static void set_up_gl(void) {
    GLuint array, buffer, textures[2];
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    size_t offset = 0;
    for (GLuint location = 0; location < 7; location++) {
        int floats = location == 2 ? 1 : 4;
        glEnableVertexAttribArray(location);
        glVertexAttribPointer(location, floats, GL_FLOAT, GL_FALSE, sizeof(Corner), (void *)offset);
        offset += floats * sizeof(float);
    }
    glGenTextures(2, textures);
    for (int i = 0; i < 2; i++) {
        glActiveTexture(GL_TEXTURE0 + SCENE_UNIT + i);
        glBindTexture(GL_TEXTURE_2D, textures[i]);
        set_sampling(SCENE_UNIT + i == UNIFORMS_UNIT ? GL_NEAREST : GL_LINEAR, GL_CLAMP_TO_EDGE);
    }
    glEnable(GL_BLEND);
}

int main(int argc, char **argv) {
    if (argc != 3) fail("give the paths of host.glsl and of an effect");
    host_source = SDL_LoadFile(argv[1], NULL);
    if (!host_source || SDL_Init(SDL_INIT_VIDEO) != 0) fail(SDL_GetError());
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_CORE);
    SDL_GL_SetAttribute(SDL_GL_GREEN_SIZE, 8);
    SDL_Window *window = SDL_CreateWindow("OpenGL host", 0, 0, WIDTH, HEIGHT, SDL_WINDOW_OPENGL);
    if (!window || !SDL_GL_CreateContext(window)) fail(SDL_GetError());
    set_up_gl();

    moonspark_runtime runtime;
    moonspark_effect effect;
    moonspark_instance instance;
    if (moonspark_create(NULL, &runtime) || moonspark_set_scene_available(runtime, true) ||
        moonspark_load(runtime, argv[2], &effect) ||
        moonspark_play(runtime, effect, WIDTH / 2, HEIGHT / 2, NULL, &instance)) {
        fail(moonspark_last_error());
    }
    for (Uint64 last = SDL_GetTicks64(); !SDL_QuitRequested();) {
        Uint64 now = SDL_GetTicks64();
        const moonspark_frame *frame;
        if (moonspark_update(runtime, (now - last) / 1000.0) || moonspark_get_frame(runtime, &frame)) fail(moonspark_last_error());
        last = now;
        draw(frame);
        SDL_GL_SwapWindow(window);
    }
    SDL_Quit();
    return moonspark_destroy(runtime);
}

// What a host draws.

#include "host.h"

static void check_sprites(const moonspark_frame *frame, const moonspark_batch *batch) {
    moonspark_geometry geometry = batch->geometry;
    moonspark_blend blend = batch->blend;
    moonspark_filter filter = batch->filter;
    CHECK(geometry == MOONSPARK_GEOMETRY_SPRITES);
    CHECK(blend == MOONSPARK_BLEND_MULTIPLY);
    CHECK(filter == MOONSPARK_FILTER_NEAREST);
    CHECK(batch->first == 1 && batch->count == 3);
    CHECK(batch->layer == 1);
    moonspark_sprite sprite = frame->sprites[3];
    NEAR(sprite.position[0], 100);
    NEAR(sprite.position[1], 200);
    NEAR(sprite.size[1], 10);
    NEAR(sprite.rotation, 0.5);
    NEAR(sprite.intensity, 2);
    CHECK(memcmp(sprite.color, "\xff\x80\x00\xff", 4) == 0);
    CHECK(sprite.region == 1);
}

static void check_image(const moonspark_image *image) {
    CHECK(image->id != 0 && image->version >= 1);
    CHECK(image->region_count == 2);
    CHECK(image->mip_levels >= 1 && image->mip_levels <= 14);
    moonspark_region region = image->regions[1];
    CHECK(0 <= region.left && region.left < region.right && region.right <= 1);
    CHECK(0 <= region.top && region.top < region.bottom && region.bottom <= 1);
    size_t x = (region.left + region.right) / 2 * image->width;
    size_t y = (region.top + region.bottom) / 2 * image->height;
    CHECK(memcmp(image->pixels + 4 * (y * image->width + x), "\xff\xff\xff\xff", 4) == 0);
}

static void check_strips(const moonspark_frame *frame, const moonspark_batch *batch) {
    CHECK(batch->geometry == MOONSPARK_GEOMETRY_STRIPS);
    CHECK(batch->blend == MOONSPARK_BLEND_ADD);
    CHECK(batch->count >= 6 && batch->count == frame->index_count);
    for (size_t i = 0; i < frame->index_count; i++) {
        CHECK(frame->indices[i] < frame->vertex_count);
        moonspark_vertex vertex = frame->vertices[frame->indices[i]];
        NEAR(fabs(vertex.position[1] - 200), 4);
        CHECK(0 <= vertex.uv[0] && vertex.uv[0] <= 1 && 0 <= vertex.uv[1] && vertex.uv[1] <= 1);
        CHECK(memcmp(vertex.color, "\x00\xff\x00\xff", 4) == 0);
        NEAR(vertex.intensity, 3);
    }
}

void use_frames(void) {
    host h = start("return fx.effect {"
                   "  fx.emitter { name = 'plain', burst = 1 },"
                   "  fx.emitter { name = 'sprites', layer = 1, burst = 3, size = 10, rotation = 0.5,"
                   "    color = '#ff8000', intensity = 2, texture = { 'disc', 'square' }, frame = 1,"
                   "    filter = 'nearest', blend = 'multiply' },"
                   "  fx.beam { name = 'strip', layer = 2, from = { 0, 0 }, to = { 50, 0 }, draw = 'ribbon',"
                   "    size = 8, color = '#00ff00', intensity = 3, blend = 'add' } }");
    const moonspark_frame *frame = step(h);
    CHECK(frame->batch_count == 3 && frame->sprite_count == 4);
    CHECK(frame->batches[0]->blend == MOONSPARK_BLEND_ALPHA);
    CHECK(frame->batches[0]->filter == MOONSPARK_FILTER_LINEAR);
    check_sprites(frame, frame->batches[1]);
    check_image(frame->batches[1]->image);
    check_strips(frame, frame->batches[2]);
    OK(moonspark_destroy(h.runtime));
}

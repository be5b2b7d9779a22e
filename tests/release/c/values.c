// Params, and the arguments of events and signals.

#include "host.h"

static const char *const PARAMS = "return fx.effect { params = {\n"
                                  "  wind = { default = 3, min = -5, max = 5 },\n"
                                  "  lit = true,\n"
                                  "  tint = '#ff0000',\n"
                                  "  kind = { choices = { 'fire', 'ice' } } },\n"
                                  "  tick = function(e) local p = e.params\n"
                                  "    e:signal('now', { p.wind, p.lit, p.tint.g, p.kind }) end }";
static const char *const ECHO = "return fx.effect { events = { ping = function(e, args) e:signal('pong', args) end,"
                                "  poke = function(e) e:signal('bare') end } }";

static void params_are_listed(void) {
    host h = start(PARAMS);
    const moonspark_param *param;
    OK(moonspark_param_at(h.runtime, h.effect, 0, &param));
    SAME(param->name, "wind");
    CHECK(param->initial.kind == MOONSPARK_VALUE_NUMBER && param->initial.number == 3);
    CHECK(param->min == -5 && param->max == 5);
    OK(moonspark_param_at(h.runtime, h.effect, 1, &param));
    CHECK(param->initial.kind == MOONSPARK_VALUE_BOOL && param->initial.boolean);
    OK(moonspark_param_at(h.runtime, h.effect, 2, &param));
    CHECK(param->initial.kind == MOONSPARK_VALUE_COLOR && param->initial.color[0] == 1);
    OK(moonspark_param_at(h.runtime, h.effect, 3, &param));
    CHECK(param->choice_count == 2 && param->choices[1].kind == MOONSPARK_VALUE_TEXT);
    SAME(param->choices[1].text, "ice");
    OK(moonspark_param_at(h.runtime, h.effect, 4, &param));
    CHECK(!param);
    OK(moonspark_destroy(h.runtime));
}

static void params_are_set(void) {
    host h = start(PARAMS);
    OK(moonspark_set_number(h.runtime, h.instance, "wind", 40));
    OK(moonspark_set_bool(h.runtime, h.instance, "lit", false));
    OK(moonspark_set_color(h.runtime, h.instance, "tint", 0, 0.5, 0, 1));
    OK(moonspark_set_text(h.runtime, h.instance, "kind", "ice"));
    step(h);
    const moonspark_value *now = next(h, MOONSPARK_EVENT_SIGNAL)->args.items;
    CHECK(now[0].number == 40);
    CHECK(now[1].kind == MOONSPARK_VALUE_BOOL && !now[1].boolean);
    CHECK(now[2].number == 0.5);
    SAME(now[3].text, "ice");
    OK(moonspark_destroy(h.runtime));
}

static void arguments_reach_a_script_and_come_back(void) {
    host h = start(ECHO);
    moonspark_value list[] = {
        {.kind = MOONSPARK_VALUE_TEXT, .text = "a"},
        {.kind = MOONSPARK_VALUE_BOOL, .boolean = true},
    };
    moonspark_value fields[] = {
        {.key = "list", .kind = MOONSPARK_VALUE_LIST, .items = list, .item_count = 2},
        {.key = "tint", .kind = MOONSPARK_VALUE_COLOR, .color = {1, 0.25, 0, 1}},
        {.key = "x", .kind = MOONSPARK_VALUE_NUMBER, .number = 7},
    };
    moonspark_value args = {.kind = MOONSPARK_VALUE_MAP, .items = fields, .item_count = 3};
    OK(moonspark_send(h.runtime, h.instance, "ping", &args));
    OK(moonspark_send(h.runtime, h.instance, "poke", NULL));
    step(h);

    const moonspark_event *event = next(h, MOONSPARK_EVENT_SIGNAL);
    SAME(event->name, "pong");
    CHECK(event->instance.id == h.instance.id && event->step == 1);
    CHECK(event->args.kind == MOONSPARK_VALUE_MAP && event->args.item_count == 3);
    CHECK(moonspark_field(&event->args, "x")->number == 7);
    CHECK(moonspark_field(moonspark_field(&event->args, "tint"), "g")->number == 0.25);
    const moonspark_value *echoed = moonspark_field(&event->args, "list");
    SAME(echoed->key, "list");
    CHECK(echoed->kind == MOONSPARK_VALUE_LIST && echoed->item_count == 2 && echoed->items[1].boolean);
    SAME(echoed->items[0].text, "a");
    moonspark_value_kind kind = next(h, MOONSPARK_EVENT_SIGNAL)->args.kind;
    CHECK(kind == MOONSPARK_VALUE_NIL);
    OK(moonspark_destroy(h.runtime));
}

static void a_full_queue_refuses_an_event(void) {
    moonspark_limit limit = {.name = "queued_events", .value = 1};
    host h = start_with((moonspark_config){.limits = &limit, .limit_count = 1}, ECHO, NULL);
    OK(moonspark_send(h.runtime, h.instance, "poke", NULL));
    CHECK(moonspark_send(h.runtime, h.instance, "poke", NULL) == MOONSPARK_LIMIT);
    OK(moonspark_destroy(h.runtime));
}

void use_values(void) {
    params_are_listed();
    params_are_set();
    arguments_reach_a_script_and_come_back();
    a_full_queue_refuses_an_event();
}

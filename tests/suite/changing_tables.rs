//! Rules that read large tables, of which `tick` changes a little in each step.

use moonspark::Tier;

use crate::support::{Scene, tiers::test_every_tier};

test_every_tier!(
    a_flat_list_is_followed,
    a_list_with_gaps_is_followed,
    nested_rows_are_followed,
    records_are_followed,
    tables_that_stand_in_many_places_are_followed,
    lists_that_are_gone_through_are_followed,
);

/// Makes one of some `changes` in each step, with `i` and `j` from 1 to 64 and `v` a new number. Each of 64 particles
/// must then `read` what the VM reads with the same function.
fn check(tier: Tier, setup: &str, read: &str, changes: &[&str]) {
    let changes: String = changes.iter().map(|change| format!("function(i, j, v) {change} end,\n")).collect();
    let script = format!(
        "local function list(count, item) local all = {{}} for k = 1, count do all[k] = item(k) end return all end
         local function same(k) return k end
         {setup}
         local function read(i, j) {read} end
         local changes, row = {{ {changes} }}, {{ at = 1 }}
         return fx.effect {{
           tick = function(e)
             for _ = 1, if math.random(8) == 1 then math.random(0, 300) else math.random(3) do
               row.at = math.random(64)
               changes[math.random(#changes)](row.at, math.random(64), math.random(-99, 99) * 10 ^ math.random(0, 3))
             end
             e:signal('wanted', list(64, function(j) return read(row.at, j) + 3 * read(j, 65 - j) end))
           end,
           fx.emitter {{ burst = 64, lifetime = 99, attrs = {{ got = 0 }}, update = function(p)
             local j = p.id + 1
             p.got = read(row.at, j) + 3 * read(j, 65 - j)
           end }},
         }}"
    );
    let mut scene = Scene::on(tier, &script);
    for step in 0..120 {
        let got: Vec<_> = scene.run(1).rows().iter().map(|row| row["got"].into()).collect();
        assert_eq!(*scene.signals()[step].1, got.into(), "in step {step}");
    }
}

fn a_flat_list_is_followed(tier: Tier) {
    let changes = [
        "cells[(i - 1) * 64 + j] = v",
        "local k = (i - 1) * 64 + j cells[k] += 1",
        "cells[7] = v",
        "local a, b = (i - 1) * 64 + j, j cells[a], cells[b] = cells[b], cells[a]",
        "local k = (i - 1) * 64 + j k, cells[k] = 1, v",
        "local k = j local function next_key() k = (i - 1) * 64 + j return v end cells[k] = next_key()",
        "if i < 9 then rawset(cells, (i - 1) * 64 + j, v) end",
        "if i < 5 then cells[#cells + 1] = v end",
        "if i < 5 then cells.name = v end",
    ];
    check(tier, "local cells = list(4096, same)", "return cells[(i - 1) * 64 + j] + cells[7] + #cells", &changes);
}

fn a_list_with_gaps_is_followed(tier: Tier) {
    let changes = ["cells[(i - 1) * 64 + j] = v", "cells[(i - 1) * 64 + j] = nil", "cells[(i - 1) * 64 + j] = false"];
    check(tier, "local cells = list(4096, same)", "return cells[(i - 1) * 64 + j] or -1", &changes);
}

fn nested_rows_are_followed(tier: Tier) {
    let changes = [
        "grid[i][j] = v",
        "grid[i][j] += 1 grid[i][1] = v",
        "grid[i] = list(64, function(k) return k + v end)",
        "grid[i] = list(64, same) grid[i][j] = v",
        "grid[i], grid[j] = grid[j], grid[i]",
        "local old = grid[i] old[j] = v grid[i] = grid[j] grid[j] = old",
        "table.sort(grid[i])",
        "table.insert(grid[i], 1, v) table.remove(grid[i])",
        "if j < 4 then table.insert(grid[i], v) end",
    ];
    let setup = "local grid = list(64, function() return list(64, same) end)";
    check(tier, setup, "return grid[i][j] + grid[i][1] + #grid[i]", &changes);
}

fn records_are_followed(tier: Tier) {
    let changes = [
        "grid[i][j].x = v",
        "grid[i][j].at.y = v",
        "grid[i][j].at = { y = v }",
        "grid[i][j] = { x = v, at = { y = j } }",
        "grid[i][j].x = nil",
        "setmetatable(grid[i][j], if v > 0 then { __index = { x = v } } else nil)",
    ];
    let setup =
        "local grid = list(64, function() return list(64, function(k) return { x = k, at = { y = 1 } } end) end)";
    check(tier, setup, "return (grid[i][j].x or -1) + grid[i][j].at.y", &changes);
}

fn tables_that_stand_in_many_places_are_followed(tier: Tier) {
    let changes = ["grid[i][j] = kinds[j]", "grid[i][j] = kinds[1]", "kinds[j].drag = v", "grid[i][j].drag = v"];
    let setup = "local kinds = list(64, function(k) return { drag = k } end)
        local grid = list(64, function(i) return list(64, function(j) return kinds[i * j % 64 + 1] end) end)";
    check(tier, setup, "return grid[i][j].drag", &changes);
}

fn lists_that_are_gone_through_are_followed(tier: Tier) {
    let changes = [
        "counts[i][j] = v % 100",
        "counts[i][j] = if j > 56 then nil else 1",
        "wells[i][j % 4 + 1].pull = v % 100",
        "wells[i][j % 4 + 1] = { pull = j }",
    ];
    let setup = "local counts = list(64, function() return list(64, same) end)
        local wells = list(64, function() return list(4, function(k) return { pull = k } end) end)";
    let read = "local sum = 0
        for _, count in ipairs(counts[i]) do sum += count end
        for _, well in wells[i] do sum += well.pull end
        return sum";
    check(tier, setup, read, &changes);
}

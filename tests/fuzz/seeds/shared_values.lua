local field = fx.field { columns = 100, rows = 100, rect = { 0, 0, 1e3, 1e3 }, values = table.create(2e4, 1) }
local rows, shared = table.create(20, table.create(20, ("a"):rep(10))), {}
for k = 1, 9 do shared["f" .. k] = field end
shared.rows = rows
return fx.effect {
  events = { hit = function(e, args) e:signal("hit", args) end },
  fx.emitter { burst = 20, update = function(p, dt, e) p.vx, p.vy = e.shared.f1(p.x, p.y) p.x = #e.shared.rows[p.id + 1] end },
  preview = { shared = shared, drive = function(host, time)
    for k = 1, 3 do host:share("f" .. k, field) host:send("hit", rows) host:set_time_scale(2) end
  end },
}

local walls = {}
for k = 1, 40 do walls[k] = { circle = { k % 7, k % 11, 100 } } end
return fx.effect { fx.emitter { burst = 100, speed = 1e3, collide = true }, preview = { colliders = walls } }

-- 100,000 still sprites, 4 pixels wide, all over the screen.
return fx.emitter { burst = 100000, max_particles = 100000, lifetime = math.huge, shape = fx.box(1280, 720), size = 4 }

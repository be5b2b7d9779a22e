---@meta
-- Moonspark's script API, for the Lua Language Server. Your editor reads this file; effects never load it.
-- Units are pixels, seconds and radians. y grows downward. Colours are sRGB, from 0 to 1.

---"#rgb", "#rrggbb", "#rrggbbaa", or { r, g, b } with an optional alpha.
---@alias fx.Color string|number[]|fx.Rgba
---A number, or a function that gives it at each step.
---@alias fx.Number number|fx.Param|fun(e: fx.Instance): number
---A number or a range, or a function that gives one number or the two ends of a range at each step.
---@alias fx.Ranged number|fx.Range|fx.Param|fun(e: fx.Instance): number, number?
---{ x, y }, or a function that gives x and y at each step.
---@alias fx.Pair number[]|fx.Param|fun(e: fx.Instance): number, number
---{ x, y }, or a function that gives x and y for a strand, or nothing to hide it.
---@alias fx.End number[]|fx.Param|fun(e: fx.Instance, strand: integer): number?, number?
---What a param can hold.
---@alias fx.ParamValue number|boolean|fx.Color|fx.Range|fx.Curve|fx.Gradient
---A built-in texture, or the path of a PNG or JPEG from the main script's folder.
---@alias fx.Image "dot"|"glow"|"disc"|"square"|"ring"|"star"|"smoke"|"line"|string
---A behavior's number. A range is drawn for each particle, and a curve runs over its life.
---@alias fx.Amount fx.Curve|fx.Ranged
---A behavior's colour, likewise.
---@alias fx.Tint fx.Color|fx.Range|fx.Gradient|fx.Param|fun(e: fx.Instance): number, number, number, number?
---@alias fx.Spline "catmull_rom"|"line"|"bezier"
---A rule for each pixel. It gives red, green, blue and perhaps alpha, or nothing to draw nothing.
---@alias fx.PixelRule fun(s: fx.Pixel, p: fx.Particle, e: fx.Instance): number?, number?, number?, number?
---What `emit` gives its births: `x`, `y`, `direction`, `speed`, `spread`, `scale`, `color`, `on_path`, or any attribute.
---@alias fx.EmitValues table<string, number|boolean|fx.Color|fx.Range>

---@class fx.Effect
---@class fx.Emitter
---@class fx.Beam
---@class fx.Canvas
---@class fx.Behavior
---@class fx.Range
---@class fx.Param
---@class fx.Shape
---@class fx.Field

---@class fx.Curve
---@overload fun(t: number): number

---@class fx.Gradient
---@overload fun(t: number): number, number, number, number

---The value of a colour param.
---@class fx.Rgba
---Red.
---@field r number
---Green.
---@field g number
---Blue.
---@field b number
---Alpha.
---@field a? number

-- Keys

---The keys of `fx.effect`.
---@class fx.EffectKeys
---Its emitters, beams and canvases, in the order they are stepped and drawn. A list among them is flattened.
---@field [integer] fx.Emitter|fx.Beam|fx.Canvas|table|false
---Values that the host sets on each instance, with their defaults. Read them from `e.params`.
---@field params? table<string, fx.ParamValue|fx.ParamKeys>
---Called in an instance's first step.
---@field start? fun(e: fx.Instance)
---Called in each of an instance's steps, before its emitters.
---@field tick? fun(e: fx.Instance, dt: number)
---A handler for each event that the host may send. The player sends `click`, with `x` and `y`.
---@field events? table<string, fun(e: fx.Instance, args: any)>
---The instance stops itself after this many seconds. Default: never.
---@field duration? number
---After a stop, everything left fades away over this many seconds.
---@field fade_out? number
---Seconds to simulate before the first frame. Default 0.
---@field prewarm? number
---How many times a second its picture changes. Default: in every frame.
---@field frame_rate? number
---Other effects that this one can play, each by its path from this script's folder or as a value.
---@field children? table<string, string|fx.Effect|fx.Emitter|fx.Beam>
---How the `moonspark` command shows the effect.
---@field preview? fx.PreviewKeys

---A param with the ends of its slider, or with choices.
---@class fx.ParamKeys
---Its value until the host sets one. With `choices`, the first of them unless given.
---@field default? fx.ParamValue
---The low end of its slider. Values are not clamped to it.
---@field min? number
---The high end of its slider. Values are not clamped to it.
---@field max? number
---The only values it may have.
---@field choices? (string|number|boolean)[]
---"pair" for a default of { x, y }. Only a behavior's param can be of the other kinds.
---@field kind? "pair"|"string"|"image"|"colors"

---The keys of `fx.behavior`. Each rule's last argument, `b`, has the params, and `b.space` is its emitter's space.
---@class fx.BehaviorKeys
---What messages call it.
---@field name? string
---The values that it can be given, with their defaults.
---@field params? table<string, fx.ParamValue|fx.ParamKeys>
---Attributes that join the emitter's.
---@field attrs? table<string, number|boolean|string>
---Run on each newborn.
---@field spawn? fun(p: fx.Particle, e: fx.Instance, b: table)
---Run on each particle in each step.
---@field update? fun(p: fx.Particle, dt: number, e: fx.Instance, b: table)
---Run on each particle that strikes a surface.
---@field on_collide? fun(p: fx.Particle, hit: fx.Hit, e: fx.Instance, b: table)
---Run on each particle that dies.
---@field on_death? fun(p: fx.Particle, e: fx.Instance, b: table)
---Run on each point of a beam.
---@field point? fun(p: fx.Point, e: fx.Instance, b: table)
---Gives each pixel's colour. `s:below()` is what the behaviors before it would draw.
---@field pixel? fun(s: fx.Pixel, p: fx.Particle?, e: fx.Instance, b: table): number?, number?, number?, number?

---The keys of `fx.canvas`.
---@class fx.CanvasKeys
---The emitters and beams that are drawn into it, and the behaviors that it is drawn through.
---@field [integer] fx.Emitter|fx.Beam|fx.Behavior|table|false
---What tools call it. Default "canvas".
---@field name? string
---The layer that its picture is drawn in. Default 0.
---@field layer? fx.Number
---How its picture meets what is behind. Default "alpha".
---@field blend? "alpha"|"add"|"screen"|"light"|"multiply"
---How many times over its picture is blurred and added, as a halo. Default 0.
---@field glow? fx.Number
---Gives each pixel's colour. It has no particle.
---@field pixel? fun(s: fx.Pixel, p: nil, e: fx.Instance): number?, number?, number?, number?
---Up to four images for `s:sample`, by name.
---@field maps? table<string, fx.Image>
---The width of one of its pixels in the world. Default: its pixels are the screen's.
---@field cell? number

---A dark sprite on the ground under each particle.
---@class fx.ShadowKeys
---Multiplies the particle's alpha. Default 0.5.
---@field alpha? number
---Multiplies the particle's width. Default 1.5.
---@field scale? number
---Default: one below the emitter's lowest.
---@field layer? integer
---Default "dot".
---@field texture? fx.Image

---How the `moonspark` command shows an effect. A game ignores it.
---@class fx.PreviewKeys
---The colour behind the effect. Default black.
---@field background? fx.Color
---The strength of the glow around bright parts. Default 0.
---@field bloom? number
---Plays the game's part: called with t = 0, then before each step with the time at its end.
---@field drive? fun(host: fx.Host, t: number)
---What particles can hit, in place of a game's level.
---@field colliders? fx.ColliderKeys[]
---The first values of `e.shared`.
---@field shared? table<string, any>
---The path of an image to draw under everything, centred, at its own size.
---@field backdrop? string

---One of a preview's colliders, in the world. It has one of `line`, `circle`, `rect`, `polygon` and `tiles`.
---@class fx.ColliderKeys
---{ x1, y1, x2, y2, ... }: a chain of segments, solid from both sides.
---@field line? number[]
---{ x, y, radius }.
---@field circle? number[]
---{ left, top, right, bottom }.
---@field rect? number[]
---{ x1, y1, x2, y2, x3, y3, ... }. It may be concave.
---@field polygon? number[]
---Rows of one length. "." and a space are empty.
---@field tiles? string[]
---The width of a tile.
---@field cell? number
---The top left of the tiles. Default { 0, 0 }.
---@field at? number[]
---Makes a line stop only what comes from its left, which is above for a line to the right.
---@field one_way? boolean
---The name that `with`, `raycast` and `nearest` choose it by. Default "default".
---@field group? string
---A number to tell it by. Default 0.
---@field tag? number

---The keys of `fx.field`.
---@class fx.FieldKeys
---Cells across.
---@field columns integer
---Cells down.
---@field rows integer
---{ left, top, right, bottom }: what it lies over.
---@field rect number[]
---1 to 4 numbers for each cell, row by row.
---@field values number[]

---The keys that emitters and beams share.
---@class fx.LookKeys
---Its behaviors, in the order that their rules run. A list among them is flattened.
---@field [integer] fx.Behavior|table|false
---Identifies it to `emit` and across reloads; unique in the effect. Default "main".
---@field name? string
---"local" moves, turns and scales with the instance. Default "world" for an emitter, "local" for a beam.
---@field space? "world"|"local"
---Width in pixels. Default: the image's width, or 8 for a built-in.
---@field size? fx.Curve|fx.Ranged
---Sets `scale_x` and `scale_y`, which multiply the size; negative mirrors. Default 1.
---@field scale? fx.Curve|fx.Ranged
---Multiplies `scale` for the width alone. Default 1.
---@field scale_x? fx.Curve|fx.Ranged
---Multiplies `scale` for the height alone. Default 1.
---@field scale_y? fx.Curve|fx.Ranged
---The angle at birth. Default 0.
---@field rotation? fx.Ranged
---Radians a second. Default 0.
---@field spin? fx.Ranged
---Tints the texture. Default white.
---@field color? fx.Color|fx.Range|fx.Gradient|fx.Param|fun(e: fx.Instance): number, number, number, number?
---Opacity, from 0 to 1. Default 1.
---@field alpha? fx.Curve|fx.Ranged
---Multiplies the drawn colour. Default 1.
---@field intensity? fx.Curve|fx.Number
---How many times over its light is blurred and added, as a halo. Default 0.
---@field glow? fx.Number
---Which image of a list or sheet, from 0. It is rounded down, and wraps. Default 0.
---@field frame? fx.Curve|fx.Ranged
---A whole number; higher layers are drawn on top, across all instances. Default 0.
---@field layer? fx.Number
---An image, a list of images or a sheet. Default "dot", or a soft band for a ribbon.
---@field texture? fx.Image|fx.SheetKeys
---"nearest" keeps pixel art sharp. Default "linear".
---@field filter? "linear"|"nearest"
---The point of the image that is on the particle, from { 0, 0 } at top left to { 1, 1 }. Default { 0.5, 0.5 }.
---@field pivot? number[]
---"velocity" turns the image to face the way it moves, and "ground" lays it flat. Default "none".
---@field align? "velocity"|"none"|"ground"
---How far up the screen it is drawn, at birth. Default 0.
---@field z? fx.Ranged
---Multiplies the y of `shape`, of the velocity at birth and of what lies flat. Default 1.
---@field tilt? fx.Number
---A dark, flat sprite on the ground under each particle.
---@field shadow? boolean|fx.ShadowKeys
---The layer of the particles that are further up the screen than the instance.
---@field behind? integer
---Keeps only the texture's brightness, so that `color` alone decides the hue. Default false.
---@field monochrome? boolean
---"add" and "screen" brighten what is behind, "light" lights it up, and "multiply" darkens it. Default "alpha".
---@field blend? "alpha"|"add"|"screen"|"light"|"multiply"
---With "alpha", the share by which it adds in place of covering, from 0 to 1. Default 0.
---@field additive? fx.Curve|fx.Ranged
---Which of its sprites is in front, or the attribute whose highest is. Default "newest_in_front".
---@field order? "newest_in_front"|"oldest_in_front"|"lowest_in_front"|string
---Fades from each frame to the next. Default false.
---@field frame_blend? boolean
---Puts each sprite's top left on a grid of this many pixels.
---@field snap? number
---Gives each pixel's colour, in place of the texture times `color`. It is compiled to a shader.
---@field pixel? fx.PixelRule
---Up to four images for `s:sample`, by name.
---@field maps? table<string, fx.Image>
---"ribbon" joins the particles or points into a strip, `size` wide. Default "sprites".
---@field draw? "sprites"|"ribbon"
---Your own attributes for each particle, with their starting values.
---@field attrs? table<string, number|boolean|string>

---The keys of `fx.emitter`.
---@class fx.EmitterKeys: fx.LookKeys
---Births a second. A curve runs over `duration`. Default 0.
---@field rate? fx.Curve|fx.Number
---Births for each pixel that the instance travels. Default 0.
---@field rate_over_distance? fx.Number
---A number of births at once when emission starts, or a list of timed bursts.
---@field burst? fx.BurstKeys[]|fx.Ranged
---Keeps at least this many alive. Default 0.
---@field population? fx.Number
---Seconds before emission starts. Default 0.
---@field delay? number|fx.Range|fx.Param
---Seconds that emission lasts. Default: no end.
---@field duration? number
---Repeats `duration` and its bursts. Default false.
---@field loop? boolean
---The most that are alive in one instance. Default 10000.
---@field max_particles? number
---When full, replace the oldest or skip the birth. Default "recycle".
---@field overflow? "recycle"|"drop"
---Where births are, around the instance. Default: a point.
---@field shape? fx.Shape|fun(e: fx.Instance): fx.Shape?
---Seconds that a particle lives; `math.huge` for no end. Default 1.
---@field lifetime? fx.Ranged
---Pixels a second at birth. Default 0.
---@field speed? fx.Ranged
---The angle of travel at birth (0 is right, math.pi / 2 is down), or away from the shape's centre.
---@field direction? "outward"|fx.Ranged
---The full width of the fan around `direction`. Default 0 with a direction, else a whole turn.
---@field spread? fx.Number
---The share of the instance's velocity that a newborn takes. Default 0.
---@field inherit_velocity? fx.Number
---Acceleration, in pixels a second squared. Default { 0, 0 }.
---@field gravity? fx.Pair
---Slowing: speed falls to 37% in 1 / drag seconds. Default 0.
---@field drag? fx.Curve|fx.Number
---A strip behind each particle.
---@field trail? fx.TrailKeys
---A rule for each newborn, after the keys have set it up.
---@field spawn? fun(p: fx.Particle, e: fx.Instance)
---A rule for each particle at each step, after it has moved.
---@field update? fun(p: fx.Particle, dt: number, e: fx.Instance)
---A rule for each particle that dies of age or is killed.
---@field on_death? fun(p: fx.Particle, e: fx.Instance)
---Makes its particles hit the host's colliders.
---@field collide? boolean|fx.CollideKeys
---A rule for each particle that strikes a surface, once it has bounced.
---@field on_collide? fun(p: fx.Particle, hit: fx.Hit, e: fx.Instance)
---Lets `update` call `p:neighbors()`.
---@field neighbors? fx.NeighborKeys
---Keeps all its births at any quality. Default false.
---@field essential? boolean

---How particles meet a surface.
---@class fx.CollideKeys
---The particle's radius, or "size" for half its drawn width. Default 0.
---@field radius? "size"|fx.Ranged
---The share of its speed across the surface that it keeps. Default 0.
---@field bounce? fx.Ranged
---Its speed along the surface drops by this times the change across it. Default 0.
---@field friction? fx.Ranged
---The groups of colliders that it hits. Default: all.
---@field with? string|string[]
---It dies at the contact. Default false.
---@field kill? boolean

---Which particles are neighbours.
---@class fx.NeighborKeys
---How near they are, in the emitter's space.
---@field radius number
---The most that one particle sees, up to 256. Default 32.
---@field max? integer

---How a child effect starts.
---@class fx.PlayValues
---Where, across, in the world; or if attached, from its parent.
---@field x? number
---Where, down, likewise.
---@field y? number
---Default: its parent's. If attached, it is added to that.
---@field rotation? number
---Default: its parent's. If attached, it multiplies that.
---@field scale? number
---Values for the child's params.
---@field params? table<string, fx.ParamValue>
---Seconds after which it is stopped.
---@field duration? number
---Only for `e:play`: it follows its parent, and stops with it.
---@field attach? boolean

---One of a list of bursts.
---@class fx.BurstKeys
---Seconds after the emitter's `delay`. Default 0.
---@field time? number
---How many are born.
---@field count number|fx.Range|fx.Param

---A list of images, or a sheet to cut into frames.
---@class fx.SheetKeys
---The images.
---@field [integer] fx.Image
---Frames across the sheet. Default 1.
---@field columns? integer
---Frames down the sheet. Default 1.
---@field rows? integer
---For an atlas: the animation to take from it. Default: all its frames.
---@field tag? string

---A strip behind each particle.
---@class fx.TrailKeys
---The seconds of the particle's path that it covers.
---@field duration number
---Multiplies the particle's drawn width, from head to tail. Default 1.
---@field width? number|fx.Curve|fx.Param
---Multiplies the particle's drawn alpha, from head to tail. Default 1.
---@field alpha? number|fx.Curve|fx.Param
---Stretched from head to tail. Default: a soft band.
---@field texture? fx.Image
---Multiplies the particle's colour, from head to tail.
---@field color? fx.Color|fx.Gradient|fx.Param
---Gives each pixel's colour, as the emitter's own `pixel` does for a sprite.
---@field pixel? fx.PixelRule

---The keys of `fx.beam`.
---@class fx.BeamKeys: fx.LookKeys
---Where it starts.
---@field from fx.End
---Where it ends.
---@field to fx.End
---How many chains run between the ends. Default 1.
---@field strands? integer
---Nodes in each strand, not counting the ends. Default 5.
---@field nodes? integer
---The curve through the nodes. Default "catmull_rom".
---@field spline? fx.Spline|fx.Param|fun(e: fx.Instance): fx.Spline
---Points from one node to the next. Default 16.
---@field density? fx.Number
---A rule for each new node.
---@field spawn? fun(n: fx.Node, e: fx.Instance)
---A rule for each node at each step.
---@field update? fun(n: fx.Node, dt: number, e: fx.Instance)
---A rule for each point at each step.
---@field point? fun(p: fx.Point, e: fx.Instance)

-- What functions are given

---A particle. It is valid only until the rule returns.
---@class fx.Particle
---Its height: how far up the screen it is drawn from `x`, `y`.
---@field z number
---Position across, in the emitter's space.
---@field x number
---Position down, in the emitter's space.
---@field y number
---Velocity across, in pixels a second.
---@field vx number
---Velocity down, in pixels a second.
---@field vy number
---Seconds since birth.
---@field age number
---The age at which it dies.
---@field lifetime number
---Width in pixels; or, if the `size` key is a curve, a multiplier of it.
---@field size number
---Multiplies the width.
---@field scale_x number
---Multiplies the height.
---@field scale_y number
---Its angle, clockwise.
---@field rotation number
---Radians a second.
---@field spin number
---Red. A gradient multiplies it.
---@field r number
---Green. A gradient multiplies it.
---@field g number
---Blue. A gradient multiplies it.
---@field b number
---Opacity. A curve multiplies it.
---@field alpha number
---Which image, from 0. A curve is added to it.
---@field frame number
---age / lifetime, from 0 to 1. Read-only.
---@field t number
---Its birth number in the emitter, from 0. Read-only.
---@field id integer
---Only in `spawn`: its number in its burst or `emit` call, from 0. Read-only.
---@field index integer
---The names in `attrs`.
---@field [string] any
local Particle = {}

---Ends the particle when the rule returns.
function Particle:kill() end

---Moves it, with no smear or trail across the gap.
---@param x number
---@param y number
function Particle:teleport(x, y) end

---Asks for births where this particle is, at the start of the next step.
---@param name string The emitter.
---@param count number A fraction is rounded up or down at random.
---@param values? fx.EmitValues
function Particle:emit(name, count, values) end

---Starts a child effect where this particle is, in the next step.
---@param name string One of the effect's `children`.
---@param values? fx.PlayValues
function Particle:play(name, values) end

---Only in `update`, with the key `neighbors`: `for q in p:neighbors()` visits those nearby. Each is read-only.
---@return fun(): fx.Particle?
function Particle:neighbors() end

---The pixel that a pixel rule is run for.
---@class fx.Pixel
---From 0 at a sprite's left to 1 at its right, or from a strip's head to its tail.
---@field u number
---From 0 at a sprite's top to 1 at its bottom, or across a strip.
---@field v number
---On a strip, the pixels from its head.
---@field distance number
---Its place across, in the world.
---@field x number
---Its place down, in the world.
---@field y number
---The red that the particle is drawn with.
---@field r number
---The green that the particle is drawn with.
---@field g number
---The blue that the particle is drawn with.
---@field b number
---The alpha that the particle is drawn with, before `fade_out`.
---@field alpha number
---The width that the sprite is drawn with, or a strip's length.
---@field width number
---The height that the sprite is drawn with, or a strip's width.
---@field height number
---How much `u` changes across one pixel of the target.
---@field du number
---How much `v` changes across one pixel of the target.
---@field dv number
---The frame that is shown, from 0.
---@field frame integer
---A canvas's `cell`, or else 0.
---@field cell number
local Pixel = {}

---What the behaviors before this rule would draw at a place. For the first rule, the texture times the colour.
---@param u? number Default: the pixel's own.
---@param v? number Default: the pixel's own.
---@return number r, number g, number b, number a
function Pixel:below(u, v) end

---A direction in the texture as a direction in the world, once the sprite is turned and mirrored.
---@param x number
---@param y number
---@return number x, number y
function Pixel:turn(x, y) end

---The colour of the texture. It is transparent outside 0 to 1, except that `u` repeats on a strip.
---@param u? number Default: the pixel's own.
---@param v? number Default: the pixel's own.
---@param frame? number Default: the particle's own.
---@return number r, number g, number b, number a
function Pixel:texture(u, v, frame) end

---The colour of one of the `maps`, which repeats.
---@param name string
---@param u? number Default: the pixel's own.
---@param v? number Default: the pixel's own.
---@return number r, number g, number b, number a
function Pixel:sample(name, u, v) end

---The colour of all that was drawn before this emitter, so many pixels away.
---@param dx? number
---@param dy? number
---@return number r, number g, number b
function Pixel:scene(dx, dy) end

---Where a particle has struck a surface, in the world.
---@class fx.Hit
---The point on the surface, across.
---@field x number
---The point on the surface, down.
---@field y number
---The unit normal towards the particle, across.
---@field nx number
---The unit normal towards the particle, down.
---@field ny number
---How fast it came at the surface.
---@field speed number
---The collider's tag.
---@field tag number

---A beam's node. Its `x` and `y` are its offset from rest: along the beam, and across it.
---@class fx.Node: fx.Particle
---Where it rests, from 0 at `from` to 1 at `to`. Read-only.
---@field u number
---Its strand, from 0. Read-only.
---@field strand integer

---A point on a beam's spline, made anew at each step. Its `x` and `y` are in the beam's space.
---@class fx.Point: fx.Particle
---How far along it is, from 0 at `from` to 1 at `to`. Read-only.
---@field u number
---Its strand, from 0. Read-only.
---@field strand integer

---The area that the host names; in the player, the window. Read-only.
---@class fx.Bounds
---The least x.
---@field left number
---The least y.
---@field top number
---The greatest x.
---@field right number
---The greatest y.
---@field bottom number

---One playing of the effect.
---@class fx.Instance
---Seconds from its start to the end of this step. Read-only.
---@field time number
---Where the host has it, across. Read-only.
---@field x number
---Where the host has it, down. Read-only.
---@field y number
---How the host has turned it. Read-only.
---@field rotation number
---How the host has scaled it. Read-only.
---@field scale number
---Its velocity across, over this step. Read-only.
---@field vx number
---Its velocity down, over this step. Read-only.
---@field vy number
---The area that the host names; in the player, the window.
---@field bounds fx.Bounds
---A whole number below 2^24 that tells instances apart. Read-only.
---@field seed integer
---The values of the effect's `params`. A colour has `r`, `g`, `b` and `a`. Read-only.
---@field params table<string, any>
---1, or -1 if the host has flipped it. Read-only.
---@field facing number
---The share of births that the host wants, from 0 to 1. Read-only.
---@field quality number
---Whether the runtime simulates large emitters on a real GPU.
---@field gpu boolean
---What the host has shared with all effects, by name. A field is called with x and y. Read-only.
---@field shared table<string, any>
---Your own table for this instance. Its plain data survives a reload.
---@field state table
local Instance = {}

---Asks for births at the instance's position.
---@param name string The emitter.
---@param count number A fraction is rounded up or down at random.
---@param values? fx.EmitValues
function Instance:emit(name, count, values) end

---Starts a child effect at the instance, in the next step.
---@param name string One of the effect's `children`.
---@param values? fx.PlayValues
function Instance:play(name, values) end

---Where a ray first hits a collider, or nothing. From inside a solid, that is its start.
---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@param group? string Default: all.
---@return number? x, number y, number nx, number ny, number tag
function Instance:raycast(x1, y1, x2, y2, group) end

---The distance to the nearest surface within `reach` and the way out from it, or nothing. Inside a solid it is negative.
---@param x number
---@param y number
---@param reach number
---@param group? string Default: all.
---@return number? distance, number nx, number ny
function Instance:nearest(x, y, reach, group) end

---Tells the host something, such as to play a sound.
---@param name string
---@param args? any Plain data, which is copied.
function Instance:signal(name, args) end

---Ends emission, `tick` and events. Live particles play out.
function Instance:stop() end

---What a preview's `drive` can do in place of a game.
---@class fx.Host
---The window or picture.
---@field bounds fx.Bounds
local Host = {}

---Moves the instance, and turns it if a rotation is given.
---@param x number
---@param y number
---@param rotation? number
function Host:move_to(x, y, rotation) end

---Puts the instance somewhere, with no travel on the way.
---@param x number
---@param y number
function Host:teleport(x, y) end

---Sets a param.
---@param param string
---@param value fx.ParamValue
function Host:set(param, value) end

---Sends an event.
---@param event string
---@param args? any Plain data.
function Host:send(event, args) end

---Gives an emitter an image's pixels as its shape.
---@param emitter string
---@param path string
---@param options? { color: boolean } As for `fx.mask`.
function Host:set_mask(emitter, path, options) end

---Sets a value of `e.shared`, or with nil removes it.
---@param name string
---@param value any Plain data, or an `fx.field`.
function Host:share(name, value) end

---Mirrors the instance left to right, or puts it back.
---@param flipped boolean
function Host:set_flip(flipped) end

---Makes the instance's steps this many times as long, from 0 to 16.
---@param factor number
function Host:set_time_scale(factor) end

---Sets the quality, from 0 to 1.
---@param quality number
function Host:set_quality(quality) end

---Stops the instance.
function Host:stop() end

-- Functions

---Builds effects, and helps with their arithmetic.
fx = {}

---An effect: emitters, beams, and the params and functions that they share.
---@param keys fx.EffectKeys
---@return fx.Effect
function fx.effect(keys) end

---A source of particles.
---@param keys fx.EmitterKeys
---@return fx.Emitter
function fx.emitter(keys) end

---Chains of nodes between two ends, with a curve drawn through each.
---@param keys fx.BeamKeys
---@return fx.Beam
function fx.beam(keys) end

---A picture that emitters are drawn into together, and that is then drawn through its pixel rules.
---@param keys fx.CanvasKeys
---@return fx.Canvas
function fx.canvas(keys) end

---A reusable piece of an emitter. Call the result with a table of values for its params.
---@param keys fx.BehaviorKeys
---@return fun(values?: table): fx.Behavior
function fx.behavior(keys) end

---The path of a file that is beside the script or module which calls this.
---@param name string
---@return string
function fx.path(name) end

---Accelerates particles towards `at`, by `strength` px/s². A negative strength repels.
---@param values? { strength?: fx.Amount, at?: fx.Pair }
---@return fx.Behavior
function fx.attract(values) end

---Accelerates particles clockwise round `at`, by `strength` px/s².
---@param values? { strength?: fx.Amount, at?: fx.Pair }
---@return fx.Behavior
function fx.vortex(values) end

---Carries particles clockwise round `at`, at `speed` radians a second. Give it the emitter's `tilt`.
---@param values? { speed?: fx.Amount, at?: fx.Pair, tilt?: fx.Amount }
---@return fx.Behavior
function fx.orbit(values) end

---Slows a particle's spin, as the key `drag` slows its motion.
---@param values? { drag?: fx.Amount }
---@return fx.Behavior
function fx.spin_drag(values) end

---Accelerates particles along a swirling flow.
---@param values? { strength?: fx.Amount, size?: fx.Amount, speed?: fx.Amount }
---@return fx.Behavior
function fx.turbulence(values) end

---Swings particles across their direction of travel.
---@param values? { amplitude?: fx.Amount, frequency?: fx.Amount, phase?: fx.Amount }
---@return fx.Behavior
function fx.wave(values) end

---Varies each particle's alpha.
---@param values? { amount?: fx.Amount, frequency?: fx.Amount }
---@return fx.Behavior
function fx.flicker(values) end

---Points a sprite along its velocity, and lengthens it with speed.
---@param values? { time?: fx.Amount }
---@return fx.Behavior
function fx.stretch(values) end

---Brings what leaves `e.bounds` in at the other side.
---@param values? { margin?: fx.Amount }
---@return fx.Behavior
function fx.wrap(values) end

---Throws a particle up in `z`. It falls, bounces and comes to rest.
---@param values? { speed?: fx.Amount, gravity?: fx.Amount, bounce?: fx.Amount, friction?: fx.Amount, emit?: string, count?: fx.Amount }
---@return fx.Behavior
function fx.toss(values) end

---Erodes the picture by noise, with a coloured edge.
---@param values? { amount?: fx.Amount, detail?: fx.Amount, edge?: fx.Amount, color?: fx.Tint, intensity?: fx.Amount }
---@return fx.Behavior
function fx.dissolve(values) end

---Slides the picture along, and repeats it.
---@param values? { speed?: fx.Pair, tiles?: fx.Pair }
---@return fx.Behavior
function fx.scroll(values) end

---Bends the picture into part of a ring.
---@param values? { angle?: fx.Amount, thickness?: fx.Amount, taper?: fx.Amount }
---@return fx.Behavior
function fx.arc(values) end

---Bends the scene behind the picture.
---@param values? { strength?: fx.Amount, size?: fx.Amount, speed?: fx.Amount, lens?: fx.Amount, tint?: fx.Amount }
---@return fx.Behavior
function fx.refract(values) end

---Shades the picture by one light.
---@param values? { normals?: fx.Image, columns?: integer, rows?: integer, at?: fx.Pair, shared?: string, height?: fx.Amount, reach?: fx.Amount, color?: fx.Tint, intensity?: fx.Amount, ambient?: fx.Tint }
---@return fx.Behavior
function fx.lit(values) end

---Makes the picture opaque where its alpha is above `level`, and clear elsewhere.
---@param values? { level?: fx.Amount }
---@return fx.Behavior
function fx.threshold(values) end

---Draws a border round the picture.
---@param values? { width?: fx.Amount, color?: fx.Tint }
---@return fx.Behavior
function fx.outline(values) end

---Takes each colour to the nearest of a list.
---@param values? { colors?: fx.Color[] }
---@return fx.Behavior
function fx.palette(values) end

---For a key: each particle takes its own value between `a` and `b` at birth.
---@param a number|fx.Color
---@param b number|fx.Color
---@return fx.Range
function fx.range(a, b) end

---Straight lines through evenly spaced values, or through `{ { t, value }, ... }`. Give it to a key, or call it with t.
---A table, or one of its keys, may have an `ease`: "linear", "smooth", "in", "out" or "step".
---@param ... number
---@return fx.Curve
---@overload fun(keys: table): fx.Curve
function fx.curve(...) end

---A blend of evenly spaced colours, or of `{ { t, color }, ... }`. Give it to `color`, or call it with t.
---A table may have an `ease`, as a curve's may.
---@param ... fx.Color
---@return fx.Gradient
---@overload fun(keys: table): fx.Gradient
function fx.gradient(...) end

---For a key: the value of one of the effect's params.
---@param name string
---@return fx.Param
function fx.param(name) end

---For a preview to share: a grid of numbers that lies over the world.
---@param keys fx.FieldKeys
---@return fx.Field
function fx.field(keys) end

---A shape: anywhere in a disc.
---@param radius number
---@return fx.Shape
function fx.circle(radius) end

---A shape: anywhere between two circles.
---@param inner_radius number
---@param outer_radius number
---@return fx.Shape
function fx.ring(inner_radius, outer_radius) end

---A shape: anywhere in a centred rectangle.
---@param width number
---@param height number
---@return fx.Shape
function fx.box(width, height) end

---A shape: anywhere on a line.
---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@return fx.Shape
function fx.line(x1, y1, x2, y2) end

---A shape: a filled, centred ellipse.
---@param width number
---@param height number
---@return fx.Shape
function fx.ellipse(width, height) end

---A shape: a filled polygon, which may be concave.
---@param corners number[] { x1, y1, x2, y2, x3, y3, ... }
---@return fx.Shape
function fx.polygon(corners) end

---A shape: any pixel of a centred image that is not fully transparent.
---@param path string
---@param options? { color: boolean } With `color`, each birth takes its pixel's colour.
---@return fx.Shape
function fx.mask(path, options) end

---A random number from `a` up to, but never, `b`. For a key, use `fx.range`.
---@param a number
---@param b number
---@return number
---@overload fun(b?: number): number
function fx.random(a, b) end

---A random item of a list.
---@generic T
---@param list T[]
---@return T
function fx.pick(list) end

---A number from 0 up to 1 that is always the same for the same whole numbers.
---@param a number
---@param b? number
---@param c? number
---@return number
function fx.hash(a, b, c) end

---Smooth noise from -1 to 1, with features about 1 apart.
---@param x number
---@param y? number
---@param z? number
---@return number
function fx.noise(x, y, z) end

---The velocity of a swirling flow at x, y. Change z slowly to animate it.
---@param x number
---@param y number
---@param z? number
---@return number vx
---@return number vy
function fx.curl(x, y, z) end

---The vector with this length and angle.
---@param length number
---@param angle number
---@return number x
---@return number y
function fx.polar(length, angle) end

---The length of a vector.
---@param x number
---@param y number
---@return number
function fx.length(x, y) end

---The vector scaled to length 1. 0, 0 stays 0, 0.
---@param x number
---@param y number
---@return number x
---@return number y
function fx.normalize(x, y) end

---The vector turned clockwise by an angle.
---@param x number
---@param y number
---@param angle number
---@return number x
---@return number y
function fx.rotate(x, y, angle) end

---Eases from 0 to 1 as `x` goes from `a` to `b`.
---@param a number
---@param b number
---@param x number
---@return number
function fx.smoothstep(a, b, x) end

---A colour from hue, saturation and value, each from 0 to 1. Hue wraps.
---@param h number
---@param s number
---@param v number
---@return number r
---@return number g
---@return number b
function fx.hsv(h, s, v) end

---The parts of a colour.
---@param color fx.Color
---@return number r
---@return number g
---@return number b
function fx.rgb(color) end

---Keeps a particle in a rectangle, bouncing it off the sides.
---@param p fx.Particle
---@param left number
---@param top number
---@param right number
---@param bottom number
---@param restitution? number The share of its speed into the side that it keeps. Default 1.
---@return boolean bounced
function fx.bounce(p, left, top, right, bottom, restitution) end

---`x`, kept between `low` and `high`.
---@param x number
---@param low number
---@param high number
---@return number
function math.clamp(x, low, high) end

---`a` when `t` is 0, `b` when it is 1, and a straight line through them.
---@param a number
---@param b number
---@param t number
---@return number
function math.lerp(a, b, t) end

----1, 0 or 1, as `x` is negative, zero or positive.
---@param x number
---@return number
function math.sign(x) end

---The nearest whole number. Halves round away from 0.
---@param x number
---@return integer
function math.round(x) end

---The angle of the vector x, y. Without `x`, the arc tangent of `y`.
---@param y number
---@param x? number
---@return number
function math.atan(y, x) end

//! What the kernels and the CPU agree on.

use glam::{UVec2, Vec2};

use crate::{
    ir::column::HIT,
    neighbors,
    words::{shared_constants, shared_struct},
};

shared_constants! {
    fn constants;
    NONE = u32::MAX;
    /// The threads of a workgroup, and the particles that they take between them. A span is whole *blocks* of that many.
    THREADS = 64;
    BLOCK = 256;
    /// In one step of one span.
    MOST_BIRTHS = 1 << 30;

    /// A pool's state starts with these counts, since the last report.
    DROPPED = 0;
    RECYCLED = 1;
    BROKEN = 2;
    /// The sprites that were left out for their area; and the work of loops and searches, in units of [`WORK_UNIT`].
    UNDRAWN = 3;
    LOOP_WORK = 4;
    WORK_UNIT = 4096;
    /// Next is the area that its effect has filled in this frame, in units of this many to a screen.
    FILLED = 5;
    FILL_UNITS = 1 << 14;
    /// Then comes the first fault that the CPU has yet to see. This is 1 once a particle has claimed it, and 2 once its
    /// columns are there.
    FAULT = 6;
    FAULT_ROLE = 7;
    /// Its action that trapped; or else it has run out of fuel, in this loop if in any.
    FAULT_ACTION = 8;
    FAULT_LOOP = 9;
    FAULT_PLACE = 10;
    FAULT_STEP = 11;
    FAULT_IS_NEWBORN = 12;
    FAULT_DELAY = 13;
    FAULT_SPAN = 14;
    FAULT_HIT = 15;
    FAULT_COLUMNS = FAULT_HIT + HIT.len() as u32;

    /// Then come these fields for each span. The first tells its instance from an earlier one.
    SERIAL = 0;
    /// Its places in use, by the living and the dead.
    LENGTH = 1;
    ALIVE = 2;
    NEXT_ID = 3;
    FLAGS = 4;
    /// The rest are for the step that it is in, or last took. These two are its length before and after compaction.
    EARLIER_LENGTH = 5;
    OLD_LENGTH = 6;
    COMPACTS = 7;
    /// How many of the oldest make way.
    TO_KILL = 8;
    /// The births that come first and are recycled at once; and the id of the next.
    SKIPPED = 9;
    FIRST_ID = 10;
    /// The births for `population` and for requests; and where those requests are among the sorted entries.
    POPULATION = 11;
    REQUESTED = 12;
    FIRST_ENTRY = 13;
    END_ENTRY = 14;
    HAS_EMITTED = 15;
    SPAN_WORDS = 16;

    /// A span's flags stay set.
    IS_FAR = 1;
    IS_NEAR_OVERFLOW = 2;
    HAS_FAULTED = 4;

    /// Last come these for each block: a bit for each of the living and for each of the departing, and how many of its
    /// span live before it.
    MASK_WORDS = BLOCK / u32::BITS;
    DEPARTING = MASK_WORDS;
    RANK = 2 * MASK_WORDS;
    BLOCK_WORDS = RANK + 1;

    /// An entry to sort is a key of four words, then its weight, the weights before it, and an item.
    ENTRY_WORDS = 7;
    /// A value of an `emit` call is its column with its draw's number above that, and then the ends of its range.
    VALUE_WORDS = 3;
    COLUMN_BITS = 12;

    /// How a particle's neighbours are sampled in a crowd.
    CANDIDATE_ROOM = neighbors::ROOM as u32;
    CROWD_PER_NEIGHBOR = neighbors::CROWD_PER_NEIGHBOR as u32;
    LEAST_CROWD = neighbors::LEAST_CROWD as u32;
    STRIDE_PER_MILLE = neighbors::STRIDE_PER_MILLE as u32;

    /// What becomes of the place of a request.
    SAME_SPACE = 0;
    TO_WORLD = 1;
    TO_LOCAL = 2;
}

shared_struct! {
    /// The arguments of one dispatch. Each kernel reads only some. Unless it says otherwise, a place is in `words`.
    struct Launch {
        /// It runs the workgroups from the first up to this count. Only a dispatch that has been split starts after 0.
        first_workgroup: u32,
        workgroups: u32,
        /// Its [`Share`]s, or other items, and where those and their [`InstanceStep`]s or [`PackedSpan`]s are.
        count: u32,
        shares: u32,
        details: u32,
        /// Where each stage's rows are.
        stages: u32,
        /// The fields of a span between which it runs. For the first, [`NONE`] is the span's start.
        first_field: u32,
        end_field: u32,
        /// Where the spans and the blocks are in the state.
        spans: u32,
        blocks: u32,
        /// From one column to the next in a bank; the columns in all, and in each bank.
        stride: u32,
        slots: u32,
        slots_per_bank: u32,
        /// The passes of loops that one particle may make, and the work that a pass counts as.
        fuel: u32,
        work_per_pass: u32,
        /// Where its [`LevelView`] is.
        level: u32,
        entry_room: u32,
        /// For a merge, the power of two that is the length of its runs.
        round: u32,
        /// Which of the two lists of requests is being added to, what each has room for, and the words of a request in
        /// that list and in the other.
        list: u32,
        request_room: u32,
        request_words: u32,
        earlier_request_words: u32,
        /// The spans that each emitter has among the [`Mailbox`]es.
        span_count: u32,
        /// A word for a kernel that needs one more.
        value: u32,
    }

    /// One segment's part of a dispatch.
    struct Share {
        first_workgroup: u32,
        span: u32,
        /// In the pool: its first place, and how many may be in use.
        first: u32,
        reach: u32,
    }

    /// One instance of one emitter, in a step.
    struct InstanceStep {
        span: u32,
        serial: u32,
        /// The instance's steps so far, this one included; and the seconds in this one, as a sum.
        step: u32,
        seconds: Vec2,
        mailbox: u32,
        /// Where its span starts from now on, how many places it may use, and whether it has been elsewhere.
        first: u32,
        reach: u32,
        moves: bool,
        first_id: u32,

        max_particles: u32,
        recycles: bool,
        /// What the runtime has room for, and how many give way to other instances.
        room: u32,
        evicted: u32,
        /// With an empty mask, it has no births.
        is_barren: bool,
        /// Its births are those of its bursts, of `population`, of calls from the CPU's particles, of requests, of other
        /// calls and of two streams. The bursts and calls are *listed*. These count the listed up to each point.
        bursts: u32,
        before_requests: u32,
        listed: u32,
        population: u32,
        /// For each of those, the births before it and where its [`Request`] is, counting from here.
        calls: u32,
        call_count: u32,
        /// Each of these is for both streams.
        stream_counts: UVec2,
        rates: Vec2,
        dues: Vec2,
        starts: Vec2,
        /// Where a birth at the end of the step is, in the emitter's space; and how those have changed in it.
        position: Vec2,
        aim: f32,
        travel: Vec2,
        turn: f32,
        placement_key: UVec2,
        /// Among the tables, if it has one.
        region: u32,
        takes_colors: bool,

        /// The columns of the matrices from local space to the world's as the step starts and ends, and of the way back.
        earlier_x: Vec2,
        earlier_y: Vec2,
        earlier_shift: Vec2,
        latest_x: Vec2,
        latest_y: Vec2,
        latest_shift: Vec2,
        back_x: Vec2,
        back_y: Vec2,
        velocity: Vec2,
        /// In the world's space.
        gravity: Vec2,
        scale: f32,
        has_jumped: bool,
        is_confined: bool,
        groups: UVec2,
    }

    /// A burst, or a call of `emit`. Its values follow it.
    struct Request {
        emitter: u32,
        span: u32,
        serial: u32,
        /// The instance's step in which it was made.
        step: u32,
        /// These three put it in order: its emitter and rule, its particle, and its place among that one's.
        source: u32,
        particle: u32,
        order: u32,
        count: u32,
        at_particle: bool,
        position: Vec2,
        on_path: bool,
        travel: Vec2,
        seconds: f32,
        values: u32,
        is_confined: bool,
        /// Until its pass is over: the conversion of its place, such as [`TO_WORLD`], and its particle's last request.
        conversion: u32,
        earlier: u32,
    }

    /// Says which requests are due for one instance of one emitter.
    struct Mailbox {
        serial: u32,
        /// The instance's step, or 0 if it isn't taking one.
        step: u32,
    }

    struct LevelView {
        /// Among the tables.
        colliders: u32,
        /// Where their `Placement` has been uploaded.
        placement: u32,
        has_movers: bool,
        appeared_least: Vec2,
        appeared_greatest: Vec2,
        fields: u32,
        field_count: u32,
    }

    /// One instance's sprites.
    struct PackedSpan {
        first_sprite: u32,
        is_reversed: bool,
        /// These two are for its [`ShaderInput`](crate::ShaderInput)s.
        fade: f32,
        uniforms: f32,
        /// For sorting: −1 in a y-up frame, else 1; and its pivot.
        down: f32,
        pivot: Vec2,
        /// What areas are measured against, what they are multiplied by, and how many screens its effect may fill.
        has_view: bool,
        screen_corner: Vec2,
        screen_size: Vec2,
        weight: f32,
        allowance: f32,
    }
}

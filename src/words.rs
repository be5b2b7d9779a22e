//! Structs and constants that Rust and WGSL share. Each is declared once, so the two can't drift apart.
//!
//! Kernels read their data from plain arrays of 32-bit words, which have no rules of alignment. [`shared_struct`] declares a
//! Rust struct that writes itself as such words, and that generates the WGSL to read them back:
//!
//! ```text
//! struct Mailbox { serial: u32, step: u32 }     in Rust: Mailbox::write, Mailbox::read
//!                                               in WGSL: struct Mailbox, Mailbox_WORDS, load_Mailbox(at)
//! ```

use glam::Vec2;

/// What a field of a shared struct may be.
pub trait Plain: Sized {
    const WORDS: usize = 1;
    const WGSL: &str;

    fn write(self, out: &mut Vec<u32>);
    fn read(words: &[u32]) -> Self;

    /// In WGSL, its value given its words, and its words given its value.
    fn from_words(words: &[String]) -> String;
    fn to_words(value: &str) -> Vec<String>;
}

macro_rules! single_word {
    ($($rust:ty, $wgsl:literal: $to:expr, $from:expr, $wgsl_to:literal, $wgsl_from:literal;)*) => {$(
        impl Plain for $rust {
            const WGSL: &str = $wgsl;

            fn write(self, out: &mut Vec<u32>) {
                out.push($to(self));
            }

            fn read(words: &[u32]) -> Self {
                $from(words[0])
            }

            fn from_words(words: &[String]) -> String {
                format!($wgsl_from, words[0])
            }

            fn to_words(value: &str) -> Vec<String> {
                vec![format!($wgsl_to, value)]
            }
        }
    )*};
}

single_word! {
    u32, "u32": std::convert::identity, std::convert::identity, "{}", "{}";
    i32, "i32": i32::cast_unsigned, u32::cast_signed, "bitcast<u32>({})", "bitcast<i32>({})";
    f32, "f32": f32::to_bits, f32::from_bits, "bitcast<u32>({})", "bitcast<f32>({})";
    bool, "bool": u32::from, |word| word != 0, "u32({})", "{} != 0u";
}

macro_rules! two_words {
    ($($rust:ty, $wgsl:literal, $part:ty;)*) => {$(
        impl Plain for $rust {
            const WORDS: usize = 2;
            const WGSL: &str = $wgsl;

            fn write(self, out: &mut Vec<u32>) {
                self.x.write(out);
                self.y.write(out);
            }

            fn read(words: &[u32]) -> Self {
                Self::new(<$part>::read(words), <$part>::read(&words[1..]))
            }

            fn from_words(words: &[String]) -> String {
                format!("{}({}, {})", $wgsl, <$part>::from_words(words), <$part>::from_words(&words[1..]))
            }

            fn to_words(value: &str) -> Vec<String> {
                ["x", "y"].iter().flat_map(|axis| <$part>::to_words(&format!("{value}.{axis}"))).collect()
            }
        }
    )*};
}

two_words! {
    Vec2, "vec2f", f32;
    glam::UVec2, "vec2u", u32;
    glam::IVec2, "vec2i", i32;
}

/// The low and the high half.
pub fn halves(bits: u64) -> glam::UVec2 {
    glam::UVec2::new(bits as u32, (bits >> 32) as u32)
}

/// One field of a shared struct.
pub struct Member {
    pub name: &'static str,
    pub wgsl: &'static str,
    pub words: usize,
    pub from_words: fn(&[String]) -> String,
    pub to_words: fn(&str) -> Vec<String>,
}

/// A struct that travels to a device as words. See [`shared_struct`].
pub trait SharedStruct: Sized {
    const NAME: &str;
    const MEMBERS: &[Member];
    const WORDS: usize;

    fn write(&self, out: &mut Vec<u32>);
    fn read(words: &[u32]) -> Self;

    /// Declares it and `NAME_WORDS`.
    fn declaration() -> String {
        let members: Vec<String> = Self::MEMBERS.iter().map(|it| format!("{}: {}", it.name, it.wgsl)).collect();
        format!("struct {0} {{ {1} }}\nconst {0}_WORDS = {2}u;\n", Self::NAME, members.join(", "), Self::WORDS)
    }

    /// That, and `load_NAME(at)`, which gets each word from the function called `getter`.
    fn loader(getter: &str) -> String {
        let mut words = (0..).map(|word| format!("{getter}(at + {word}u)"));
        let value = |member: &Member| (member.from_words)(&words.by_ref().take(member.words).collect::<Vec<_>>());
        let values: Vec<String> = Self::MEMBERS.iter().map(value).collect();
        Self::declaration()
            + &format!("fn load_{0}(at: u32) -> {0} {{ return {0}({1}); }}\n", Self::NAME, values.join(", "))
    }

    /// `store_NAME(at, it)`, which gives each word to the function called `setter`.
    fn storer(setter: &str) -> String {
        let words = Self::MEMBERS.iter().flat_map(|member| (member.to_words)(&format!("it.{}", member.name)));
        let stores: String = words.enumerate().map(|(at, word)| format!("{setter}(at + {at}u, {word}); ")).collect();
        format!("fn store_{0}(at: u32, it: {0}) {{ {stores}}}\n", Self::NAME)
    }
}

/// Declares structs whose fields are all public and [`Plain`], and makes each a [`SharedStruct`].
macro_rules! shared_struct {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        const _: () = {
            use $crate::words::{Member, Plain, SharedStruct};

            impl SharedStruct for $name {
                const NAME: &str = stringify!($name);
                const MEMBERS: &[Member] = &[$(Member {
                    name: stringify!($field),
                    wgsl: <$type as Plain>::WGSL,
                    words: <$type as Plain>::WORDS,
                    from_words: <$type as Plain>::from_words,
                    to_words: <$type as Plain>::to_words,
                }),*];
                const WORDS: usize = 0 $(+ <$type as Plain>::WORDS)*;

                fn write(&self, out: &mut Vec<u32>) {
                    $(Plain::write(self.$field, out);)*
                }

                fn read(mut words: &[u32]) -> Self {
                    Self {
                        $($field: Plain::read(words.split_off(..<$type as Plain>::WORDS).expect("it is all there")),)*
                    }
                }
            }
        };
    )*};
}

/// Declares constants, and a function that gives the same in WGSL.
macro_rules! shared_constants {
    (fn $wgsl:ident; $($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*

        pub fn $wgsl() -> String {
            [$(format!("const {} = {}u;\n", stringify!($name), $name)),*].concat()
        }
    };
}

pub(crate) use {shared_constants, shared_struct};

//! How a panel asks for a change. Its signature names the types of action that it may emit, and the
//! view's own type wraps them.

pub trait Emit<A> {
    fn emit(&mut self, action: A);

    fn when(&mut self, is_wanted: bool, action: A) {
        if is_wanted {
            self.emit(action);
        }
    }

    fn maybe(&mut self, action: Option<A>) {
        action.into_iter().for_each(|action| self.emit(action));
    }
}

impl<A, Outer: From<A>> Emit<A> for Vec<Outer> {
    fn emit(&mut self, action: A) {
        self.push(action.into());
    }
}

/// Converts to an enum from the type of each of these variants.
macro_rules! wraps {
    ($outer:ident: $($variant:ident($inner:ty)),+) => {
        $(impl From<$inner> for $outer {
            fn from(inner: $inner) -> Self {
                Self::$variant(inner)
            }
        })+
    };
}
pub(crate) use wraps;

use ndwasm_guest::harness;

type Stack = Vec<u8>;

#[harness(pools(Stack = 0))]
mod empty_pool {}

#[harness(pools(Stack = 1))]
mod no_pool {
    #[action]
    fn len(text: &String) -> usize { text.len() }
}

#[harness]
mod no_source {
    #[action]
    fn double(number: u8) -> u8 { 2 * number }
}

#[harness(pools(Stack = 1))]
mod never_filled {
    #[action]
    fn len(stack: &super::Stack) -> usize { stack.len() }
}

#[harness]
mod unknown_option {
    #[action(idempotant)]
    fn nothing() {}
}

#[harness(pools(Stack = 1))]
mod changing_property {
    #[property]
    fn is_empty(stack: &mut super::Stack) -> bool { stack.pop().is_none() }
}

#[harness(pools(Stack = 1), reference(Stack = String))]
mod lone_twin {
    #[action]
    fn new() -> super::Stack { Vec::new() }
}

fn main() {}

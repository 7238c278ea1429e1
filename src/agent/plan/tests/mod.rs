//! Every decision of the plan, without a server.

mod cert_sans;
mod rollout;
mod template;
mod upgrade;

use serde_json::{Value, json};

use super::{Plan, plan};
use crate::agent::gather::{Live, LiveTemplate};
use crate::fixtures::{self, assert_rows};
use crate::kube::{ApiError, Objects};
use crate::pool::Pool;
use crate::pool::inputs::Inputs;
use crate::pool::render::{Desired, render};
use crate::support::failure::Reason;
use crate::support::object::Object;

const TEMPLATE: &str = "kubernetes-demo-md0";
const OLD_CONFIG: &str = "installDisk: /dev/old";
const MISSING: Value = Value::Null;

/// A pool and its cluster, which a test then edits.
struct World {
    pool: Pool,
    objects: Objects,
    inputs: Inputs,
    desired: Desired,
    hides_deployment: bool,
}

impl World {
    fn new(values: &str) -> Self {
        let pool = fixtures::pool(values);
        let objects = fixtures::objects(&pool);
        let inputs = fixtures::inputs(&pool, &objects);
        let desired = render(&pool, &inputs).unwrap();
        Self {
            pool,
            objects,
            inputs,
            desired,
            hides_deployment: false,
        }
    }

    fn with_template(mut self, template: Value) -> Self {
        self.objects.set(&self.pool.names.template, object_or_missing(template));
        self
    }

    fn with_deployment(mut self, deployment: Value) -> Self {
        let target = &self.pool.names.machine_deployment;
        self.objects.set(target, object_or_missing(deployment));
        self
    }

    /// Has `look` see the plan, which borrows from the parsed template.
    fn plan<T>(&self, look: impl FnOnce(&Plan<'_>) -> T) -> T {
        let names = &self.pool.names;
        let template = LiveTemplate::of(names, &self.objects).unwrap();
        let mut live = Live::of(names, &self.objects, &self.inputs, template.as_ref());
        if self.hides_deployment {
            live.deployment = Err(ApiError::Forbidden("get".to_owned()));
        }
        look(&plan(&self.pool, &self.desired, &live, fixtures::now()))
    }
}

fn object_or_missing(value: Value) -> Option<Object> {
    serde_json::from_value(value).unwrap()
}

fn object(value: Value) -> Object {
    serde_json::from_value(value).unwrap()
}

/// The template that the agent stores for these values.
fn template(values: &str) -> Value {
    World::new(values).desired.manifest("v1alpha3")
}

/// The current template, with the value at `pointer` set.
fn template_with(pointer: &str, value: Value) -> Value {
    let mut template = template("");
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    template.pointer_mut(parent).unwrap()[key] = value;
    template
}
